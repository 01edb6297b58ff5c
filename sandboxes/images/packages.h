#pragma once

#include "base/hash.h"

/* Identifies the software in /usr: by dpkg's list of installed packages, or else by the programs in /usr/bin. */
struct digest packages_hash(void);
/* Covers the name, architecture and version of each installed package in a dpkg status file. */
struct digest packages_hash_of_status(const char *status);
