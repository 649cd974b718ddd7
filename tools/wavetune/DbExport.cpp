// `wavetune db export`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"
#include "Output.h"

#include "wavetune/Database/Database.h"
#include "wavetune/Database/JsonLines.h"

using namespace wavetune;

Error wavetune::runDbExport(const Arguments &args) {
  StringRef format = args.value(OPT_format, "jsonl");
  if (!format.equals_insensitive("jsonl"))
    return asUsageError(unknownName("format", format, {"jsonl"}));
  WT_CHECK(checkOutputFile(args));
  WT_TRY(Database database, Database::openForReading(readDatabasePath(args)));
  WT_TRY(std::vector<Trial> trials, database.allTrials());

  std::string text;
  for (const Trial &trial : trials)
    text += toJsonLine(trial) + "\n";
  return writeFile(args.value(OPT_output, "-"), text);
}
