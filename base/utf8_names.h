/* libarchive spells a ZIP member's name through the locale, and in the C locale loses any that is not ASCII. While one
 * of these is in scope, this thread's characters are UTF-8. */
#pragma once

#include "base/memory.h"

#include <locale.h>

struct utf8_names {
    locale_t before;
};

struct utf8_names utf8_names_begin(void);
void utf8_names_drop(struct utf8_names *names);

#define UTF8_NAMES_IN_SCOPE scoped(utf8_names) __attribute__((unused)) struct utf8_names names_ = utf8_names_begin()
