#include "codegen/codegen/backend.h"

CODEGEN_PLUGIN() { codegen::RegisterBackend(codegen::FindBackend("interp")); }
