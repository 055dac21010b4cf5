#pragma once

#include "daemon/poll/session.h"

LoopWork poll_cluster;
