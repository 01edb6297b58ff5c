/* The lines of `picket show` for guards, monitors and outside agents. Each takes a row of its view. */
#pragma once

#include "harness/cli/show_lines.h"

void show_ruling(const struct page *page, const json_t *ruling);
/* A line for the result, from all the try's rulings, if it has a blocked call. */
void show_blocked_calls(const struct page *page, const json_t *rulings);
void show_denial(const struct page *page, const json_t *denial);
/* In full, and as one line at the turn that it cites. */
void show_label(const struct page *page, const json_t *label);
void show_citation(const struct page *page, const json_t *label);
/* Nothing, for the built-in loop without a guard. */
void show_agent(const struct page *page, const json_t *agent);
/* Nothing, unless the agent is an outside one. */
void show_program(const struct page *page, const json_t *program);
