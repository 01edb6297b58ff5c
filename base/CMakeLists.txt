picket_library(base . PkgConfig::curl PkgConfig::jansson PkgConfig::nettle PkgConfig::openssl Threads::Threads m)
