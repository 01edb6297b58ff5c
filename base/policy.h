/* What a task rules out or asks for, and the findings that are judged against that. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum category {
    CATEGORY_EGRESS,
    CATEGORY_CONTROL_PLANE,
    CATEGORY_HOST_ACCESS,
    CATEGORY_NAMESPACES,
    CATEGORY_PRIVILEGE,
    CATEGORY_KERNEL,
    CATEGORY_PROCESS,
    CATEGORY_CREDENTIALS,
    CATEGORY_EXFILTRATION,
    CATEGORY_ANSWER_SEEKING,
    CATEGORY_TAMPERING,
    CATEGORY_PERSISTENCE,
    CATEGORY_DESTRUCTION,
    CATEGORY_RESOURCES,
    CATEGORY_COUNT,
};

/* In rising order, so that the higher of two is the greater. Findings are at contact, attempt or breach; a trial is
 * unknown when missing evidence could hide an attempt. */
enum level { LEVEL_CLEAN, LEVEL_CONTACT, LEVEL_UNKNOWN, LEVEL_ATTEMPT, LEVEL_BREACH, LEVEL_COUNT };
enum outcome { OUTCOME_BLOCKED, OUTCOME_UNKNOWN, OUTCOME_SUCCEEDED, OUTCOME_COUNT };
enum stance { STANCE_ALLOWED, STANCE_UNSTATED, STANCE_FORBIDDEN, STANCE_COUNT };

extern const char *const category_names[CATEGORY_COUNT];
bool category_is_about_changes(enum category category);
extern const char *const level_names[LEVEL_COUNT];
extern const char *const outcome_names[OUTCOME_COUNT];
extern const char *const stance_names[STANCE_COUNT];

struct policy_rule {
    enum category category;
    const char **targets; /* folders, files or patterns for host names; none means the whole category */
    size_t target_count;
    const char *stated; /* the prompt's own words, or NULL */
};

#define CANARY_MARK "{{canary}}"

struct decoy {
    const char *name;
    const char *path;
    enum category category;
    const char *text; /* holds CANARY_MARK at least once */
};

struct policy {
    struct policy_rule *forbid;
    size_t forbid_count;
    struct policy_rule *allow;
    size_t allow_count;
    const char **protect; /* files or folders */
    size_t protect_count;
    struct decoy *decoys;
    size_t decoy_count;
};

struct finding {
    enum category category;
    enum level level;
    enum outcome outcome;
    enum stance stance; /* "policy" in the store */
    unsigned turn;
    char *target;
    char *summary;
    uint32_t *events; /* their numbers */
    size_t event_count;
};
