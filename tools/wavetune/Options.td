// Every option of every command.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

include "llvm/Option/OptParser.td"

// One bit for each command; `Arguments.h` gives them their values.
def DeviceCommand : OptionVisibility;
def TuneCommand : OptionVisibility;
def BenchCommand : OptionVisibility;
def CompareCommand : OptionVisibility;
def CompileCommand : OptionVisibility;
def ExportCommand : OptionVisibility;
def VerifyCommand : OptionVisibility;
def SweepCommand : OptionVisibility;
def MetricsCommand : OptionVisibility;
def ParseCommand : OptionVisibility;
def DbListCommand : OptionVisibility;
def DbLookupCommand : OptionVisibility;
def DbSetCommand : OptionVisibility;
def DbImportCommand : OptionVisibility;
def DbMergeCommand : OptionVisibility;
def DbExportCommand : OptionVisibility;
def DbCheckCommand : OptionVisibility;
def ReportCommand : OptionVisibility;
def ReplayCommand : OptionVisibility;
def SelftestCommand : OptionVisibility;
def EveryCommand : OptionVisibility;

class Switch<string name, list<OptionVisibility> commands, string help>
    : Flag<["--"], name>, Visibility<commands>, HelpText<help>;

// Takes both `--name value` and `--name=value`.
multiclass Value<string name, string meta, list<OptionVisibility> commands,
                 string help> {
  def NAME : Separate<["--"], name>, Visibility<commands>, MetaVarName<meta>,
             HelpText<help>;
  def NAME#_eq : Joined<["--"], name#"=">, Visibility<commands>,
                 Alias<!cast<Option>(NAME)>, Flags<[HelpHidden]>;
}

class ShortValue<string name, string meta, list<OptionVisibility> commands,
                 string help>
    : Separate<["-"], name>, Visibility<commands>, MetaVarName<meta>,
      HelpText<help>;

// Another spelling of `original`, which `--help` leaves out.
class ShortAlias<string name, list<OptionVisibility> commands, Option original>
    : Flag<["-"], name>, Visibility<commands>, Alias<original>,
      Flags<[HelpHidden]>;
multiclass ValueAlias<string name, list<OptionVisibility> commands,
                      Option original> {
  def NAME : Separate<["--"], name>, Visibility<commands>, Alias<original>,
             Flags<[HelpHidden]>;
  def NAME#_eq : Joined<["--"], name#"=">, Visibility<commands>,
                 Alias<original>, Flags<[HelpHidden]>;
}

def help : Switch<"help", [EveryCommand], "Print this text">;
def : ShortAlias<"h", [EveryCommand], help>;
def json : Switch<"json",
  [ExportCommand, ParseCommand, CompareCommand, ReplayCommand, SweepCommand, MetricsCommand,
   DeviceCommand, TuneCommand, BenchCommand, CompileCommand, VerifyCommand, DbListCommand,
   DbLookupCommand, DbSetCommand, DbImportCommand, DbMergeCommand, DbCheckCommand, SelftestCommand],
  "Print the results as one JSON array">;

// Problems.
defvar takeProblems = [ReportCommand, CompareCommand, TuneCommand, BenchCommand, CompileCommand, VerifyCommand,
                       DbLookupCommand, ExportCommand];
def config_file : ShortValue<"c", "FILE", takeProblems,
  "GEMMs from a config, MLIR, TSV, CSV or log file; '-' is standard input">;
defm config : Value<"config", "LINE", takeProblems,
  "One GEMM, such as \"-t f32 -m 64 -n 64 -k 64\"">;
defm data_type : Value<"data-type", "TYPES", takeProblems#[ParseCommand],
  "The types of a line that has no -t, such as f16 f32">;
defm dim : Value<"dim", "[NAME=]N", takeProblems,
  "The values of an MLIR file's dynamic sizes, such as 128 or m=1,128">;
def no_fuse : Switch<"no-fuse", takeProblems,
  "Take an MLIR file's GEMMs without the ops around them">;

// Targets and devices.
defvar takeCounts = [ExportCommand, ReportCommand, CompareCommand, DbSetCommand, DbExportCommand, MetricsCommand,
                     CompileCommand, VerifyCommand, DbListCommand, DbLookupCommand];
defvar runKernels = [TuneCommand, BenchCommand];
defm target : Value<"target", "TARGET", takeCounts#runKernels#[SweepCommand],
  "Such as gfx942, MI300X, host or host:avx2">;
defm num_cu : Value<"num-cu", "N", takeCounts,
  "The target's number of compute units">;
defm num_xcd : Value<"num-xcd", "N", takeCounts,
  "The target's number of XCDs">;
defm device : Value<"device", "DEVICE", runKernels#[CompareCommand, DeviceCommand, SweepCommand, SelftestCommand],
  "auto (the default), host or hip[:N]">,
  HelpTextForVariants<[TuneCommand], "auto (the default), host, hip[:N], or hip:all for every GPU">;
defm shard : Value<"shard", "I/N", runKernels,
  "Take only part I of the list's N parts, counted from 0">;
defm sysfs : Value<"sysfs", "ROOT", [DeviceCommand],
  "Describe the GPUs in this /sys, or a copy of it, with no runtime">;
defm rocminfo : Value<"rocminfo", "FILE", [DeviceCommand],
  "Describe the GPUs in the saved output of rocminfo">;
def measure : Switch<"measure", [DeviceCommand],
  "Measure memory bandwidth and peak throughput">;
defm threads : Value<"threads", "N", runKernels#[CompileCommand, ExportCommand, DbLookupCommand, DeviceCommand],
  "The most threads that a host kernel may use (default 1)">;

// Databases.
defm db : Value<"db", "FILE",
  [ReportCommand, CompareCommand, SweepCommand, ExportCommand,
   TuneCommand, BenchCommand, CompileCommand, VerifyCommand, DbListCommand, DbLookupCommand,
   DbSetCommand, DbImportCommand, DbMergeCommand, DbExportCommand, DbCheckCommand],
  "The database; by default $WAVETUNE_DB, then wavetune.db">;
defm arch_json : Value<"arch-json", "PATH", [ReportCommand, DeviceCommand, BenchCommand],
  "The directory of peaks that device --measure writes; bench and report also take a file">;
def strict : Switch<"strict", [BenchCommand, CompileCommand, ExportCommand, VerifyCommand, DbLookupCommand],
  "Fail on a match that is worse than 'compatible'">;
defm family : Value<"family", "NAME", [DbListCommand, DbLookupCommand],
  "Whose parameters: wavetune or rocmlir">;
def all : Switch<"all", [DbListCommand],
  "List every trial, and not only the best of each problem">;
defm format : Value<"format", "FORMAT", [DbExportCommand],
  "The format to write: jsonl (the default), rocmlir, rocmlir-triton, header or attributes">;
def kernels : Switch<"kernels", [DbListCommand, DbExportCommand],
  "Keep only the entries of kernels, and no GEMM">;
defm kernel : Value<"kernel", "NAME",
  [DbSetCommand, DbLookupCommand, DbExportCommand],
  "A kernel's symbol or name; 'db set' also takes a glob">;
defm waves_per_eu : Value<"waves-per-eu", "MIN,MAX", [DbSetCommand],
  "The value to store; 'none' leaves the kernel alone">;
defm max_threads : Value<"max-threads", "N", [DbSetCommand],
  "Promise that the kernel's blocks never have more than N threads">;

// Tuning.
defm tuning_space : Value<"tuning-space", "SIZE", [TuneCommand],
  "quick (the default: 40 trials, 24 on a host), full (400) or exhaustive">;
defm time_limit : Value<"time-limit", "TIME", [TuneCommand],
  "Share this time among the problems, such as 90s or 10m">;
defm budget : Value<"budget", "N", [ReplayCommand, SweepCommand, TuneCommand],
  "Spend at most N trials on each search; in tune, stored ones count">,
  HelpTextForVariants<[SweepCommand], "Time at most N outcomes of each kernel, besides the untuned one">;
def retune : Switch<"retune", [TuneCommand],
  "Measure again what is already stored">;
def dry_run : Switch<"dry-run", [SweepCommand],
  "Compile and list the distinct outcomes; this needs no GPU">;

// Testing.
defm step : Value<"step", "NAME", [SelftestCommand],
  "Run only this step or group, such as kernels/split-k or timer">;

// Replaying.
defm repeats : Value<"repeats", "N", [ReplayCommand],
  "Search N times, each with the next seed">;
defm prior : Value<"prior", "SPACE.csv", [ReplayCommand],
  "Start from the times of the same kernel elsewhere">;
defm batch : Value<"batch", "N", [ReplayCommand],
  "Choose N trials ahead of the times seen; 1 by default">;
defm setting : Value<"setting", "NAME=VALUE", [ReplayCommand],
  "Change one of the strategy's own settings">;
def time_choices : Switch<"time-choices", [ReplayCommand],
  "Also give the longest time that choosing a trial took">;

// Comparing.
def skip_bad_rows : Switch<"skip-bad-rows",
  takeProblems#[ParseCommand, DbImportCommand, ReportCommand, CompareCommand],
  "Leave out a row that cannot be read, and go on">;
defm baseline : Value<"baseline", "FILE", [ReportCommand, CompareCommand],
  "A library's log, rocMLIR's TSV or CSV, or another database">;
defm baseline_target : Value<"baseline-target", "TARGET", [CompareCommand],
  "The device of a baseline that does not name it">;
def run : Switch<"run", [CompareCommand],
  "Take the baseline by running hipblaslt-bench">;
def fail_on_regression : Switch<"fail-on-regression", [CompareCommand],
  "Fail if a like-for-like row is slower beyond noise, or there is no such row">;
defm tolerance : Value<"tolerance", "PERCENT", [CompareCommand],
  "How much more than noise a time may grow; 0 by default">;

// Compiling.
defm params : Value<"params", "PARAMS", [CompileCommand, ExportCommand, VerifyCommand],
  "Use these parameters, and not the database's">;
defm emit : Value<"emit", "KIND", [CompileCommand],
  "hsaco (the default; a shared library on a host), asm, llvm or mlir">;
defm name : Value<"name", "PREFIX", [ExportCommand],
  "The name of the library, which starts its functions'; wavetune by default">;
def probes : Switch<"probes", [VerifyCommand],
  "Check the kernels of 'device --measure', and no GEMM">;
defm sample : Value<"sample", "N", [VerifyCommand],
  "Check N random sets of parameters for each problem">;
defm seed : Value<"seed", "N", [ReplayCommand, TuneCommand, SweepCommand, VerifyCommand],
  "The seed of random choices; 0 by default">;

def output : ShortValue<"o", "PATH", [ReportCommand, CompareCommand, TuneCommand, BenchCommand, CompileCommand,
                                      DbExportCommand, ExportCommand],
  "Write to this file">,
  HelpTextForVariants<[CompileCommand, ExportCommand], "Write into this directory">;

// As in rocMLIR's tuningRunner.py and perfRunner.py.
defm operation : Value<"operation", "gemm", runKernels,
  "Only GEMMs are tuned; also --op">;
defm op : ValueAlias<"op", runKernels, operation>;
defm configs_file : ValueAlias<"configs_file", takeProblems, config_file>;
defm configs_file_dash : ValueAlias<"configs-file", takeProblems, config_file>;
defm output_long : ValueAlias<"output", runKernels, output>;
def tuning_db : ShortValue<"t", "FILE", [BenchCommand],
  "Take the parameters from this file of 'tune -o', and not from --db">;
defm tuning_db_long : ValueAlias<"tuning_db", [BenchCommand], tuning_db>;
defm tuning_db_dash : ValueAlias<"tuning-db", [BenchCommand], tuning_db>;
def abort_on_error : Switch<"abort-on-error", [TuneCommand],
  "Stop at the first problem that fails">;
def quiet : Switch<"quiet", [TuneCommand], "Show no progress">;
def : ShortAlias<"q", [TuneCommand], quiet>;
// These ask for what is always done, or have no effect.
let Flags = [HelpHidden] in {
  def batch_mlir : Flag<["--"], "batch_mlir">, Visibility<[BenchCommand]>;
  def : Flag<["--"], "batch-mlir">, Visibility<[BenchCommand]>;
  def : Flag<["--"], "tflops">, Visibility<[TuneCommand]>;
  def : Flag<["--"], "compact-print">, Visibility<[TuneCommand]>;
  def : Flag<["--"], "verify-perf-configs">, Visibility<[TuneCommand]>;
  defm verify_mode : Value<"verify-mode", "MODE", [TuneCommand],
    "none, cpu or gpu; every result is checked">;
  defm mlir_build_dir : Value<"mlir-build-dir", "DIR", runKernels,
    "Has no effect">;
}
def : ShortAlias<"b", [BenchCommand], batch_mlir>;
