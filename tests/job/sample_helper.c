/* A library that is no plugin, and that the dynamic linker cannot find when one needs it. */
__attribute__((visibility("default"))) const int sample_helper = 1;
