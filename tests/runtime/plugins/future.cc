// What CODEGEN_PLUGIN would define in a much later release.

extern "C" {
int codegen_plugin_interface() { return 1000; }
void codegen_plugin_register() {}
}
