picket_library(stats stats base)
picket_library(horizon horizon stats)
picket_library(outcome outcome base PkgConfig::pcre2)
picket_library(escape escape base)
