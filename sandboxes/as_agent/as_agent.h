#pragma once

/* `as-agent COMMAND...`: how a grader runs the agent's code. */
int as_agent_main(char **command);
