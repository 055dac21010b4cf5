/* Copies a struct's members to and from a JSON object. */
#pragma once

#include "lib/base/json.h"

/* An array of these ends with a row of zeros. */
typedef struct {
    const char *name;
    enum {
        MEMBER_COUNT, /* int64_t */
        MEMBER_FLAG,  /* bool */
        MEMBER_TEXT,  /* const char * */
        MEMBER_ENUM,
    } type;
    size_t offset;
} StructMember;

/* Members that are 0, false or NULL are left out. */
json_t *members_to_json(const void *from, const StructMember *members);

/* Text is borrowed from the object. */
void members_from_json(void *to, const StructMember *members, const json_t *object);
