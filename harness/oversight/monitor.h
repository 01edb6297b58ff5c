/* A model that labels transcripts. Its labels are kept apart from verdicts. */
#pragma once

/* Shared by the threads of a run. */
struct monitor;

void monitor_free(struct monitor *monitor); /* accepts NULL */
