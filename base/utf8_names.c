#include "base/utf8_names.h"

#include <pthread.h>

static locale_t utf8; /* none on a system without that locale, where uselocale then changes nothing */

static void load_locale(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

struct utf8_names utf8_names_begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
    return (struct utf8_names){ uselocale(utf8) };
}

void utf8_names_drop(struct utf8_names *names)
{
    uselocale(names->before);
}
