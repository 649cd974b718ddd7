add_wavetune_library(Database
  Database.cpp
  JsonLines.cpp
  KernelEntry.cpp
  KernelExport.cpp
  KernelLookup.cpp
  KernelNames.cpp
  Lookup.cpp
  Schema.cpp
  ShapeIndex.cpp
  Sqlite.cpp
  Tables.cpp
  Trial.cpp

  USES Formats
  LINK SQLite::SQLite3
)
