// Every option. Commands.def says which commands take it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

include "llvm/Option/OptParser.td"

class Switch<string name, string help> : Flag<["--"], name>, HelpText<help>;

// Takes both `--name value` and `--name=value`.
multiclass Value<string name, string meta, string help> {
  def NAME : Separate<["--"], name>, MetaVarName<meta>, HelpText<help>;
  def NAME#_eq : Joined<["--"], name#"=">, Alias<!cast<Option>(NAME)>, Flags<[HelpHidden]>;
}

class ShortValue<string name, string meta, string help>
    : Separate<["-"], name>, MetaVarName<meta>, HelpText<help>;

// Another spelling of `original`, which `--help` leaves out.
class ShortAlias<string name, Option original>
    : Flag<["-"], name>, Alias<original>, Flags<[HelpHidden]>;
multiclass ValueAlias<string name, Option original> {
  def NAME : Separate<["--"], name>, Alias<original>, Flags<[HelpHidden]>;
  def NAME#_eq : Joined<["--"], name#"=">, Alias<original>, Flags<[HelpHidden]>;
}

def help : Switch<"help", "Print this text">;
def : ShortAlias<"h", help>;
def json : Switch<"json", "Print the results as one JSON array">;
def wide : Switch<"wide", "Print whole keys and parameters, at any width, and every warning">;

// Problems.
def config_file : ShortValue<"c", "FILE",
  "GEMMs from a config, MLIR, TSV, CSV or log file; '-' is standard input">;
defm config : Value<"config", "LINE", "One GEMM, such as \"-t f32 -m 64 -n 64 -k 64\"">;
defm data_type : Value<"data-type", "TYPES", "The types of a line that has no -t, such as f16 f32">;
defm defaults : Value<"defaults", "\"FLAGS\"", "Values for what the rows leave unsaid, such as \"-t bf16 -transB true\"">;
defm dim : Value<"dim", "[NAME=]N",
  "The values of an MLIR file's dynamic sizes, such as 128 or m=1,128">;
def no_fuse : Switch<"no-fuse", "Take an MLIR file's GEMMs without the ops around them">;

// Targets and devices.
defm target : Value<"target", "TARGET", "Such as gfx942, MI300X, host or host:avx2">;
defm num_cu : Value<"num-cu", "N", "The target's number of compute units">;
defm num_xcd : Value<"num-xcd", "N", "The target's number of XCDs">;
defm device : Value<"device", "DEVICE", "auto (the default), host or hip[:N]">;
defm shard : Value<"shard", "I/N", "Take only part I of the list's N parts, counted from 0">;
defm sysfs : Value<"sysfs", "ROOT",
  "Describe the GPUs in this /sys, or a copy of it, with no runtime">;
defm rocminfo : Value<"rocminfo", "FILE", "Describe the GPUs in the saved output of rocminfo">;
def measure : Switch<"measure", "Measure memory bandwidth and peak throughput">;
defm threads : Value<"threads", "N", "The most threads that a host kernel may use (default 1)">;

// Databases.
defm db : Value<"db", "FILE", "The database; by default $WAVETUNE_DB, then wavetune.db">;
defm arch_json : Value<"arch-json", "PATH",
  "The directory of peaks that device --measure writes; bench and report also take a file">;
def strict : Switch<"strict", "Fail on a match that is worse than 'compatible'">;
defm family : Value<"family", "NAME", "Whose parameters: wavetune or rocmlir">;
def all : Switch<"all", "List every trial, and not only the best of each problem">;
defm format : Value<"format", "FORMAT",
  "The format to write: jsonl (the default), rocmlir, rocmlir-triton, header, macros or attributes">;
def kernels : Switch<"kernels", "Keep only the entries of kernels, and no GEMM">;
defm kernel : Value<"kernel", "NAME", "A kernel's symbol or name; 'db set' also takes a glob">;
defm waves_per_eu : Value<"waves-per-eu", "MIN,MAX",
  "The value to store; 'none' leaves the kernel alone">;
defm max_threads : Value<"max-threads", "N",
  "Promise that the kernel's blocks never have more than N threads">;

// Tuning.
defm tuning_space : Value<"tuning-space", "SIZE",
  "quick (the default: 40 trials, 24 on a host), full (400) or exhaustive">;
defm time_limit : Value<"time-limit", "TIME",
  "Search for at most this long in all, such as 90s or 10m">;
defm budget : Value<"budget", "N", "Spend at most N trials on each search">;
defm init : Value<"init", "SOURCE", "Write a spec to fill in, from the kernels of a HIP, Triton or IR file">;
defm compiler : Value<"compiler", "PROGRAM", "For --init: the HIP compiler, or Triton's Python">;
defm flags : Value<"flags", "\"FLAGS\"", "For --init: the HIP compiler's flags">;
def retune : Switch<"retune", "Measure again what is already stored">;
def dry_run : Switch<"dry-run", "List the candidates, and time nothing; this needs no GPU">;

// Testing.
defm step : Value<"step", "NAME", "Run only this step or group, such as kernels/split-k or timer">;

// Replaying.
defm repeats : Value<"repeats", "N", "Search N times, each with the next seed">;
defm prior : Value<"prior", "SPACE.csv", "Start from the times of the same kernel elsewhere">;
defm batch : Value<"batch", "N", "Choose N trials ahead of the times seen; 1 by default">;
defm setting : Value<"setting", "NAME=VALUE", "Change one of the strategy's own settings">;
def time_choices : Switch<"time-choices", "Also give the longest time that choosing a trial took">;

// Comparing.
def skip_bad_rows : Switch<"skip-bad-rows", "Leave out a row that cannot be read, and go on">;
defm baseline : Value<"baseline", "FILE",
  "A library's log, rocMLIR's TSV or CSV, or another database">;
defm baseline_target : Value<"baseline-target", "TARGET",
  "The device of a baseline that does not name it">;
def run : Switch<"run", "Take the baseline by running hipblaslt-bench">;
def fail_on_regression : Switch<"fail-on-regression",
  "Fail if a like-for-like row is slower beyond noise, or there is no such row">;
defm tolerance : Value<"tolerance", "PERCENT",
  "How much more than noise a time may grow; 0 by default">;

// Compiling.
defm params : Value<"params", "PARAMS", "Use these parameters, and not the database's">;
defm emit : Value<"emit", "KIND",
  "hsaco (the default; a shared library on a host), asm, llvm or mlir">;
defm name : Value<"name", "PREFIX",
  "The name of the library, which starts its functions'; wavetune by default">;
def probes : Switch<"probes", "Check the kernels of 'device --measure', and no GEMM">;
defm sample : Value<"sample", "N", "Check N random sets of parameters for each problem">;
defm seed : Value<"seed", "N", "The seed of random choices; 0 by default">;

def output : ShortValue<"o", "PATH", "Write to this file">;

// As in rocMLIR's tuningRunner.py and perfRunner.py.
defm operation : Value<"operation", "gemm", "Only GEMMs are tuned; also --op">;
defm op : ValueAlias<"op", operation>;
defm configs_file : ValueAlias<"configs_file", config_file>;
defm configs_file_dash : ValueAlias<"configs-file", config_file>;
defm output_long : ValueAlias<"output", output>;
def tuning_db : ShortValue<"t", "FILE",
  "Take the parameters from this file of 'tune -o', and not from --db">;
defm tuning_db_long : ValueAlias<"tuning_db", tuning_db>;
defm tuning_db_dash : ValueAlias<"tuning-db", tuning_db>;
def abort_on_error : Switch<"abort-on-error", "Stop at the first problem that fails">;
def quiet : Switch<"quiet", "Show no progress">;
def : ShortAlias<"q", quiet>;
// These ask for what is always done, or have no effect.
let Flags = [HelpHidden] in {
  def batch_mlir : Flag<["--"], "batch_mlir">;
  def : Flag<["--"], "batch-mlir">, Alias<batch_mlir>;
  def tflops : Flag<["--"], "tflops">;
  def compact_print : Flag<["--"], "compact-print">;
  def verify_perf_configs : Flag<["--"], "verify-perf-configs">;
  defm verify_mode : Value<"verify-mode", "MODE",
    "none, cpu or gpu; every result is checked">;
  defm mlir_build_dir : Value<"mlir-build-dir", "DIR",
    "Has no effect">;
}
def : ShortAlias<"b", batch_mlir>;
