/* The resident program between the runner and `kubectl proxy`, which ends with it and is started again if it fails.
 *
 * Its standard input is the runner's lifeline. A byte there is an orderly end. The end of input without one is the
 * runner's death, and it then deletes the run's Pods. */
#pragma once

#define USHER_NAME "picket-kube"
#define USHER_SOCKET "api" /* these two are in its folder */
#define USHER_LOG "log"

enum usher_argument {
    USHER_KUBECTL = 1,
    USHER_FOLDER,
    USHER_CONTEXT,
    USHER_NAMESPACE,
    USHER_SELECTOR,
    USHER_ARGUMENTS
};

int usher_main(char **arguments);
void usher_remove_folder(const char *folder);
