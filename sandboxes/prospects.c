#include "sandboxes/prospects.h"

#include "sandboxes/backend.h"

#include <string.h>
#include <unistd.h>

static bool is_on_path(const char *program)
{
    for (const char *rest = getenv("PATH"); rest && *rest; rest += *rest == ':') {
        const size_t length = strcspn(rest, ":");
        scoped(heap) char *file = must_format("%.*s/%s", (int)length, rest, program);
        if (access(file, X_OK) == 0)
            return true;
        rest += length;
    }
    return false;
}

static const char *program_of(const char *backend)
{
    static const struct {
        const char *backend, *program;
    } needs[] = {
        { "docker", "docker" },         { "podman", "podman" },
        { "gvisor", "runsc" },          { "microvm", "qemu-system-x86_64" },
        { "vm", "qemu-system-x86_64" }, { "kubernetes", "kubectl" },
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (text_equal(needs[i].backend, backend))
            return needs[i].program;
    return NULL;
}

void prospects_write(struct buffer *out, const char *except)
{
    const char *separator = "Other back ends: ";
    for (const struct backend *const *backend = backends; *backend; backend++) {
        const char *name = (*backend)->name, *program = program_of(name);
        if (text_equal(name, except))
            continue;
        buffer_printf(out, "%s%s", separator, name);
        if (!program || is_on_path(program))
            buffer_puts(out, " may work");
        else
            buffer_printf(out, " lacks %s", program);
        separator = "; ";
    }
    buffer_puts(out, ".\n'picket doctor --sandbox NAME' tries one.\n");
}
