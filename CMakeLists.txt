cmake_minimum_required(VERSION 3.18)
project(picket VERSION 0.1.0 LANGUAGES C)

option(PICKET_WERROR "Treat warnings as errors" OFF)
option(PICKET_SANITIZE "Build all but the static warden with AddressSanitizer and UBSan" OFF)
option(PICKET_TESTS "Build the tests and the benchmark" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE PICKET_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -fstack-protector-strong $<$<BOOL:${PICKET_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.80)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl>=3.0)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

include(cmake/targets.cmake)

add_subdirectory(base)
add_subdirectory(scorers)
add_subdirectory(reports)
add_subdirectory(sandboxes)
add_subdirectory(harness)

if(PICKET_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
