/* Long work that allotd does in the background. */
#pragma once

#include "cli/frame/command.h"

/* Follows `task`, as a write answered it, to its end, with progress on a terminal. Gives the finished task;
 * one that failed or was cancelled is an error. */
json_t *task_follow(Call *call, json_t *task, GError **error);

/* Posts for long work that changes nothing, and shows its progress. It ends with this process. */
json_t *task_await(Call *call, const char *path, const json_t *body, GError **error);
