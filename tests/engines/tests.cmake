# The tests that need a real engine. Their names start with engines_, and only `./dev test --all` runs them.
set(scripts ${CMAKE_CURRENT_LIST_DIR})
set(engine_cache ${CMAKE_CURRENT_BINARY_DIR}/engine-cache)
set(engine_variables PICKET_BUILD_DIR=${PROJECT_BINARY_DIR} PICKET_CACHE=${engine_cache})

picket_library(cluster_fixture engines/cluster support mock_api)
test_programs(programs engines engines conformance_fixture cluster_fixture mock_api)
target_link_libraries(engines_harbor PRIVATE store)
add_executable(call_probe engines/call_probe.c)
target_link_options(call_probe PRIVATE -static)
add_dependencies(engines_containers call_probe)

# Exports, disks and snapshots take long to make, so the tests share one cache.
add_test(NAME engines_setup_cache COMMAND rm -rf ${engine_cache})
add_test(NAME engines_cleanup_cache COMMAND rm -rf ${engine_cache})
add_test(NAME engines_setup_kernel COMMAND env ${engine_variables} ${scripts}/with-microvm.sh true)
add_test(NAME engines_setup_debian COMMAND ${scripts}/make-debian.sh ${PROJECT_BINARY_DIR}/debian.tar)
set_tests_properties(engines_setup_cache PROPERTIES FIXTURES_SETUP cache)
set_tests_properties(engines_cleanup_cache PROPERTIES FIXTURES_CLEANUP cache)
set_tests_properties(engines_setup_kernel PROPERTIES FIXTURES_SETUP kernel FIXTURES_REQUIRED cache)
set_tests_properties(engines_setup_debian PROPERTIES FIXTURES_SETUP debian)

# engine_test(NAME PROGRAM [ON BACKEND] [WITH SCRIPT] [NEEDS FIXTURE...]): runs PROGRAM through with-SCRIPT.sh.
function(engine_test name program)
    cmake_parse_arguments(PARSE_ARGV 2 test "" "ON;WITH" "NEEDS")
    set(command env ${engine_variables})
    if(test_ON)
        list(APPEND command PICKET_TEST_SANDBOX=${test_ON})
    endif()
    if(test_WITH)
        list(APPEND command ${scripts}/with-${test_WITH}.sh)
    endif()
    if(test_WITH MATCHES vm)
        list(APPEND test_NEEDS kernel)
    endif()
    add_test(NAME engines_${name} COMMAND ${command} $<TARGET_FILE:${program}>)
    set_tests_properties(engines_${name} PROPERTIES TIMEOUT 900 FIXTURES_REQUIRED "cache;${test_NEEDS}")
endfunction()

file(GLOB conformance_programs CONFIGURE_DEPENDS conformance/test_*.c)
list(TRANSFORM conformance_programs REPLACE ".*/test_(.*)\\.c$" "conformance_\\1")

# hold_to_native(BACKEND [WITH SCRIPT]): what every back end must pass.
function(hold_to_native backend)
    foreach(program parity ${conformance_programs})
        engine_test(${backend}_${program} ${program} ON ${backend} ${ARGN})
    endforeach()
endfunction()

engine_test(vm engines_vm WITH vm)
engine_test(nested engines_nested WITH microvm)
engine_test(microvm engines_microvm WITH microvm)
engine_test(metr engines_metr WITH buildah)
foreach(name containers gvisor outside_gvisor builds registry)
    engine_test(${name} engines_${name})
endforeach()

hold_to_native(microvm WITH microvm)
hold_to_native(vm WITH microvm)
hold_to_native(docker WITH docker)
hold_to_native(podman WITH podman)
hold_to_native(gvisor)

engine_test(native_debian engines_debian ON native NEEDS debian)
engine_test(docker_debian engines_debian ON docker WITH docker NEEDS debian)
engine_test(gvisor_debian engines_debian ON gvisor NEEDS debian)
engine_test(microvm_debian engines_debian ON microvm WITH microvm NEEDS debian)

engine_test(harbor engines_harbor WITH harbor)
engine_test(slurm engines_slurm WITH slurm)

# The Kubernetes tests share one cluster, which also ends if CTest is killed. They mostly wait for Pods, so each of
# these runs its programs side by side.
set(cluster ${CMAKE_CURRENT_BINARY_DIR}/cluster)
set(with_cluster ${scripts}/with-kubernetes.sh)
add_test(NAME engines_setup_kubernetes COMMAND env ${engine_variables} ${with_cluster} --up ${cluster})
add_test(NAME engines_cleanup_kubernetes COMMAND ${with_cluster} --down ${cluster})
set_tests_properties(engines_setup_kubernetes PROPERTIES FIXTURES_SETUP cluster SKIP_RETURN_CODE 77)
set_tests_properties(engines_cleanup_kubernetes PROPERTIES FIXTURES_CLEANUP cluster)
# An idle cluster still takes processor time, so all of this goes first.
set_tests_properties(engines_setup_cache engines_setup_kubernetes engines_cleanup_kubernetes PROPERTIES COST 2000)

# cluster_test(NAME CLUSTER PROGRAM...): with "" as CLUSTER, it starts one of its own.
function(cluster_test name link)
    list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>")
    add_test(NAME engines_kubernetes_${name}
             COMMAND env ${engine_variables} PICKET_TEST_SANDBOX=kubernetes PICKET_TEST_CLUSTER=${link}
                     ${with_cluster} ${scripts}/side-by-side.sh ${ARGN})
    set_tests_properties(engines_kubernetes_${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77 COST 2000
                                                               FIXTURES_REQUIRED "cache;cluster")
endfunction()

cluster_test(conformance ${cluster} parity ${conformance_programs})
cluster_test(pods ${cluster} engines_pods engines_pod_access engines_pod_faults engines_pod_cache
             engines_pod_relays engines_indexed_job)
cluster_test(lost_node "" engines_lost_node)
