picket_library(sandboxes . base)
