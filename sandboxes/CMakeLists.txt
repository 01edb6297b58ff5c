picket_library(protocol protocol base)
picket_library(dissect warden/dissect base)

# All that runs inside a sandbox, or between it and the runner, is one static program that picket carries within itself.
file(GLOB_RECURSE resident_sources CONFIGURE_DEPENDS protocol/*.c warden/*.c as_agent/*.c outpost/*.c
     backends/native/cgroup*.c backends/native/keeper/*.c backends/*/resident/*.c)
foreach(part buffer canary clock error event file_set files hash host_pattern memory mentions text units)
    list(APPEND resident_sources ${PROJECT_SOURCE_DIR}/base/${part}.c)
endforeach()
add_executable(resident resident/main.c ${resident_sources})
target_sources(resident PRIVATE backends/container/carrier/carrier.c images/layers/names.c)
target_compile_options(resident PRIVATE -ffunction-sections -fdata-sections -fPIE)
target_link_options(resident PRIVATE -static-pie -Wl,--gc-sections $<$<NOT:$<CONFIG:Debug>>:-s>)
target_link_libraries(resident PRIVATE nettle m)

picket_library(sandboxes . protocol PkgConfig::archive PkgConfig::seccomp)
file(GLOB backend_sources CONFIGURE_DEPENDS images/*.c images/*/*.c backends/*/*.c)
target_sources(sandboxes PRIVATE ${backend_sources} as_agent/landlock.c
               backends/kubernetes/resident/parcel_pack.c backends/kubernetes/resident/usher.c)
picket_add_folder(sandboxes network)
picket_add_folder(sandboxes backends/qemu/microvm)
picket_add_folder(sandboxes backends/qemu/vm)
picket_embed(sandboxes resident_program ${CMAKE_CURRENT_BINARY_DIR}/resident)
add_dependencies(sandboxes resident)
