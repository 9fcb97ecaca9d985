#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include <gtest/gtest.h>

namespace headrace::testing {

inline std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path.string());
  return {std::istreambuf_iterator<char>(file), {}};
}

/// For tests on files that Java wrote, which are kept beside the checkout. Without those files such
/// a test is skipped, or fails if HEADRACE_REQUIRE_PEERS is 1.
class SharedFilesTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::filesystem::exists(Root() / "corpus")) return;
    const char* required = std::getenv("HEADRACE_REQUIRE_PEERS");
    ASSERT_STRNE(required, "1") << "there is no corpus in " << Root();
    GTEST_SKIP() << "there is no corpus in " << Root();
  }

  static std::filesystem::path Root() {
    const char* chosen = std::getenv("HEADRACE_SHARED");
    return chosen != nullptr ? chosen : HEADRACE_SOURCE_DIR "/../shared";
  }
};

}  // namespace headrace::testing
