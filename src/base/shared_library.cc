#include "base/shared_library.h"

#include <dlfcn.h>

namespace headrace {
namespace {

// Deep binding passes over a replaced malloc too, so it is kept for programs that need it: those
// that have OpenSSL's names in their global scope. A sanitizer would end the process for it.
int BindingFlags() {
  void* program = ::dlopen(nullptr, RTLD_LAZY);
  const auto has = [&](const char* name) { return ::dlsym(program, name) != nullptr; };
  const bool binds_deeply =
      has("OPENSSL_LH_doall_arg") && !has("__asan_init") && !has("__tsan_init");
  ::dlclose(program);
  return RTLD_NOW | RTLD_LOCAL | (binds_deeply ? RTLD_DEEPBIND : 0);
}

}  // namespace

SharedLibrary::SharedLibrary(const char* name)
    : handle_(::dlopen(name, BindingFlags())), is_whole_(handle_ != nullptr) {}

void* SharedLibrary::AddressOf(const char* name) {
  void* address = is_whole_ ? ::dlsym(handle_, name) : nullptr;
  is_whole_ = address != nullptr;
  return address;
}

}  // namespace headrace
