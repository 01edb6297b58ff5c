picket_library(base . PkgConfig::curl PkgConfig::jansson PkgConfig::nettle Threads::Threads m)
