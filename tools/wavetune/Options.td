// Every option of every command.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

include "llvm/Option/OptParser.td"

// One bit for each command; `Arguments.h` gives them their values.
def DeviceCommand : OptionVisibility;
def TuneCommand : OptionVisibility;
def BenchCommand : OptionVisibility;
def CompileCommand : OptionVisibility;
def VerifyCommand : OptionVisibility;
def SweepCommand : OptionVisibility;
def MetricsCommand : OptionVisibility;
def DbListCommand : OptionVisibility;
def DbLookupCommand : OptionVisibility;
def DbSetCommand : OptionVisibility;
def DbImportCommand : OptionVisibility;
def DbExportCommand : OptionVisibility;
def DbCheckCommand : OptionVisibility;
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

def help : Switch<"help", [EveryCommand], "Print this text">;
def : Flag<["-"], "h">, Visibility<[EveryCommand]>, Alias<help>,
      Flags<[HelpHidden]>;
def json : Switch<"json",
  [SweepCommand, MetricsCommand,
   DeviceCommand, TuneCommand, BenchCommand, CompileCommand, VerifyCommand, DbListCommand,
   DbLookupCommand, DbSetCommand, DbImportCommand, DbCheckCommand],
  "Print the results as one JSON array">;

// Problems.
defvar takeProblems = [TuneCommand, BenchCommand, CompileCommand, VerifyCommand,
                       DbLookupCommand];
def config_file : ShortValue<"c", "FILE", takeProblems,
  "A file of GEMMs in rocMLIR's format; '-' is standard input">;
defm config : Value<"config", "LINE", takeProblems,
  "One GEMM, such as \"-t f32 -m 64 -n 64 -k 64\"">;
defm data_type : Value<"data-type", "TYPES", takeProblems,
  "The types of a line that has no -t, joined by commas">;

// Targets and devices.
defvar takeCounts = [DbSetCommand, DbExportCommand, MetricsCommand,
                     CompileCommand, VerifyCommand, DbListCommand, DbLookupCommand];
defvar runKernels = [TuneCommand, BenchCommand];
defm target : Value<"target", "TARGET", takeCounts#runKernels#[SweepCommand],
  "Such as gfx942, MI300X, host or host:avx2">;
defm num_cu : Value<"num-cu", "N", takeCounts,
  "The target's number of compute units">;
defm num_xcd : Value<"num-xcd", "N", takeCounts,
  "The target's number of XCDs">;
defm device : Value<"device", "DEVICE", runKernels#[DeviceCommand, SweepCommand],
  "auto (the default), host or hip[:N]">;
defm sysfs : Value<"sysfs", "ROOT", [DeviceCommand],
  "Describe the GPUs in this /sys, or a copy of it, with no runtime">;
defm rocminfo : Value<"rocminfo", "FILE", [DeviceCommand],
  "Describe the GPUs in the saved output of rocminfo">;
def measure : Switch<"measure", [DeviceCommand],
  "Measure memory bandwidth and peak throughput">;
defm threads : Value<"threads", "N", runKernels,
  "The threads of a host kernel; only 1 is supported">;

// Databases.
defm db : Value<"db", "FILE",
  [SweepCommand,
   TuneCommand, BenchCommand, CompileCommand, VerifyCommand, DbListCommand, DbLookupCommand,
   DbSetCommand, DbImportCommand, DbExportCommand, DbCheckCommand],
  "The database; by default $WAVETUNE_DB, then wavetune.db">;
defm arch_json : Value<"arch-json", "PATH", [DeviceCommand, BenchCommand],
  "The directory of peaks that device --measure writes; bench also takes a file">;
def strict : Switch<"strict", [BenchCommand, CompileCommand, VerifyCommand, DbLookupCommand],
  "Fail on a match that is worse than 'compatible'">;
defm family : Value<"family", "NAME", [DbListCommand, DbLookupCommand],
  "Whose parameters: wavetune or rocmlir">;
def all : Switch<"all", [DbListCommand],
  "List every trial, and not only the best of each problem">;
defm format : Value<"format", "FORMAT", [DbExportCommand],
  "The format to write: jsonl (the default), header or attributes">;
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
  "quick (the default), full or exhaustive">;
defm budget : Value<"budget", "N", [TuneCommand],
  "Try at most N candidates for each problem, stored ones included">;
def retune : Switch<"retune", [TuneCommand],
  "Measure again what is already stored">;
def dry_run : Switch<"dry-run", [SweepCommand],
  "Compile and list the distinct outcomes; this needs no GPU">;

// Compiling.
defm params : Value<"params", "PARAMS", [CompileCommand, VerifyCommand],
  "Use these parameters, and not the database's">;
defm emit : Value<"emit", "KIND", [CompileCommand],
  "hsaco (the default; a shared library on a host), asm, llvm or mlir">;
def probes : Switch<"probes", [VerifyCommand],
  "Check the kernels of 'device --measure', and no GEMM">;
defm sample : Value<"sample", "N", [VerifyCommand],
  "Check N random sets of parameters for each problem">;
defm seed : Value<"seed", "N", [VerifyCommand],
  "The seed of random choices; 0 by default">;

def output : ShortValue<"o", "PATH", [BenchCommand, CompileCommand,
                                      DbExportCommand],
  "Write to this file">,
  HelpTextForVariants<[CompileCommand], "Write into this directory">;
