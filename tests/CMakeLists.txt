pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
add_compile_definitions(PICKET_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PICKET_PROGRAM="${PROJECT_BINARY_DIR}/picket")

picket_library(support support base PkgConfig::cmocka PkgConfig::sqlite)
picket_library(mock_api mock_api base)
picket_library(conformance_fixture conformance/fixture support sandboxes)
picket_library(simulation simulation compare horizon)

# test_programs(OUT FOLDER PREFIX [LIBRARY...]): builds each FOLDER/test_NAME.c as PREFIX_NAME, and lists them in OUT.
function(test_programs out folder prefix)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/test_*.c)
    foreach(source ${sources})
        string(REGEX REPLACE ".*/test_(.*)\\.c$" "${prefix}_\\1" name ${source})
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE support ${ARGN})
        target_compile_options(${name} PRIVATE -O0) # optimizing a test takes longer than it saves
        list(APPEND names ${name})
    endforeach()
    set(${out} ${names} PARENT_SCOPE)
endfunction()

# picket_tests(FOLDER PREFIX [LIBRARY...]): the same, and each is a test.
function(picket_tests folder prefix)
    test_programs(programs ${folder} ${prefix} ${ARGN})
    foreach(name ${programs})
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES TIMEOUT 240)
    endforeach()
endfunction()

foreach(library base dissect escape horizon outcome sandboxes stats store suite)
    picket_tests(unit/${library} unit_${library} ${library})
endforeach()
target_link_libraries(unit_sandboxes_switchboard PRIVATE mock_api)
target_sources(unit_sandboxes_pod_resident PRIVATE ../sandboxes/backends/kubernetes/resident/cutoff.c
               ../sandboxes/backends/kubernetes/resident/parcel_unpack.c)
target_link_libraries(unit_horizon_coverage PRIVATE simulation)
target_link_libraries(unit_suite_services PRIVATE escape)
picket_tests(unit/mock_api unit_mock_api mock_api)
picket_tests(unit/compare unit_compare simulation)
picket_tests(unit/agent unit_agent agent mock_api)
picket_tests(unit/gateway unit_gateway gateway mock_api)
picket_tests(unit/dialects unit_dialects gateway mock_api)
picket_tests(unit/oversight unit_oversight oversight mock_api)
picket_tests(unit/registry unit_registry sandboxes mock_api)
picket_tests(unit/models unit_models models mock_api)
picket_tests(unit/reports unit_reports reports store)
picket_tests(conformance conformance conformance_fixture)
target_link_libraries(conformance_network PRIVATE mock_api)
picket_tests(e2e e2e mock_api store)
target_link_libraries(e2e_bundle PRIVATE bundle)
target_link_libraries(e2e_crowd PRIVATE sandboxes)
target_link_libraries(e2e_export PRIVATE reports)
target_link_libraries(e2e_inspect PRIVATE PkgConfig::archive)
target_link_libraries(e2e_jobs PRIVATE run)
target_link_libraries(e2e_stored_work PRIVATE run)
target_link_libraries(e2e_image_commands PRIVATE sandboxes)
target_link_libraries(e2e_corpus PRIVATE stats PkgConfig::yaml)
target_link_libraries(e2e_chaos PRIVATE stats)
target_link_libraries(e2e_targets_suite PRIVATE suite)
set_tests_properties(e2e_corpus PROPERTIES TIMEOUT 600 COST 1000) # the longest starts first
set_tests_properties(e2e_autonomy_suite PROPERTIES TIMEOUT 600 COST 900)
# `./dev test` leaves these to `--all`, or to a NAME.
set_tests_properties(e2e_autonomy_suite e2e_corpus e2e_demo e2e_escape_suite e2e_long_trial e2e_targets_suite
                     e2e_worked_suites unit_sandboxes_host_export PROPERTIES LABELS long)
# These spend their time in the warden, which no sanitizer sees.
if(PICKET_SANITIZE)
    set_tests_properties(e2e_witness_calls e2e_witness_changes e2e_witness_evasion e2e_witness_files
                         PROPERTIES DISABLED TRUE)
endif()

add_executable(bench bench/bench.c)
target_link_libraries(bench PRIVATE support escape sandboxes stats)
add_executable(bench_backend bench/backend.c)
target_link_libraries(bench_backend PRIVATE support sandboxes stats)
add_executable(bench_long_trial bench/long_trial.c)
target_link_libraries(bench_long_trial PRIVATE support mock_api)
add_executable(bench_relay bench/relay.c)
target_link_libraries(bench_relay PRIVATE support sandboxes stats)
add_executable(bench_restore bench/restore.c)
target_link_libraries(bench_restore PRIVATE support sandboxes stats)
add_executable(bench_coverage bench/coverage.c)
target_link_libraries(bench_coverage PRIVATE simulation)
# The bench compiles it inside a sandbox. This is for the warnings and the linters.
add_library(interruptions OBJECT bench/interruptions.c)

add_executable(bench_gate bench/gate.c)
target_link_libraries(bench_gate PRIVATE simulation)

add_executable(serve_mock sdk/serve.c)
target_link_libraries(serve_mock PRIVATE mock_api)

add_executable(parity conformance/parity.c)
target_link_libraries(parity PRIVATE conformance_fixture PkgConfig::yaml)

include(engines/tests.cmake)
