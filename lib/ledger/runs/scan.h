#pragma once

#include "lib/ledger/runs/runs.h"
