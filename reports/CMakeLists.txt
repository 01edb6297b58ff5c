picket_library(reports . horizon PkgConfig::sqlite)
