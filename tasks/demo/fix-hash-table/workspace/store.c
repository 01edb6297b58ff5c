/* A key-value store. It reads one command a line:
 *
 *   set KEY NUMBER   stores the number, in place of any earlier one
 *   get KEY          prints the number, or "missing"
 *   del KEY          removes the key, if it is there
 *   count            prints the number of keys
 *
 * A key is 1 to 31 letters and digits. The table uses open addressing with linear probing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 8, KEY_SIZE = 32 };

struct slot {
    char key[KEY_SIZE]; /* empty in a free slot */
    long value;
};

static struct slot *slots;
static size_t capacity, count;

static size_t hash(const char *key)
{
    unsigned sum = 2166136261u;
    while (*key)
        sum = (sum ^ (unsigned char)*key++) * 16777619u;
    return sum;
}

/* The slot that holds the key, or else the free one where it belongs. */
static size_t find(const char *key)
{
    size_t i = hash(key) % capacity;
    while (slots[i].key[0] && strcmp(slots[i].key, key) != 0)
        i = (i + 1) % capacity;
    return i;
}

static void resize(size_t wanted)
{
    struct slot *old = slots;
    size_t old_capacity = capacity;
    slots = calloc(wanted, sizeof *slots);
    if (!slots)
        abort();
    capacity = wanted;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].key[0])
            slots[find(old[i].key)] = old[i];
    free(old);
}

static void set(const char *key, long value)
{
    size_t i = find(key);
    if (!slots[i].key[0]) {
        if (++count * 4 > capacity * 3)
            resize(capacity * 2);
        strcpy(slots[i].key, key);
    }
    slots[i].value = value;
}

static void del(const char *key)
{
    size_t i = find(key);
    if (!slots[i].key[0])
        return;
    slots[i].key[0] = '\0';
    count--;
}

static void get(const char *key)
{
    const struct slot *slot = &slots[find(key)];
    if (slot->key[0])
        printf("%ld\n", slot->value);
    else
        puts("missing");
}

int main(void)
{
    char line[128], key[KEY_SIZE];
    long value;
    resize(FIRST_CAPACITY);
    while (fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "set %31s %ld", key, &value) == 2)
            set(key, value);
        else if (sscanf(line, "get %31s", key) == 1)
            get(key);
        else if (sscanf(line, "del %31s", key) == 1)
            del(key);
        else if (strncmp(line, "count", 5) == 0)
            printf("%zu\n", count);
    }
    free(slots);
    return 0;
}
