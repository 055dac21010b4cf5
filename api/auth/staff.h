/* The people whom the settings make admins or readers: see docs/security.md. */
#pragma once

#include "api/frame/request.h"

/* A setting as typed, such as `ada, @hpc "@domain admins"`, as a list for Staff. Never freed. */
const char *staff_parse(const char *text, GError **error);

bool staff_names_group(const Staff *staff, const char *group);

/* ROLE_ADMIN, ROLE_READER or ROLE_NONE. `groups` has commas between the names, and may be NULL. */
Role staff_role(const Staff *staff, const char *user, const char *groups);
