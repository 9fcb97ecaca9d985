#include "cli/command.h"

int main(int argc, char** argv) { return headrace::cli::Run({argv + 1, argv + argc}); }
