#pragma once

#include "harness/cli/runs.h"

/* The runs' decisions; with --findings their findings, and with --pending those that await review. */
runs_writer review_list;
