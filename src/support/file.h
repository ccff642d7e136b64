#pragma once

#include "codegen/support/file.h"
