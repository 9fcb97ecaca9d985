#include <cstdlib>
#include <fstream>

#include "base/format.h"
#include "options/option_checks.h"
#include "options/option_reader.h"
#include "options/option_table.h"
#include "schema/schema_rules.h"
#include "support/shared_files.h"
#include "support/tables.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(OptionReader, TakesJavasSpellings) {
  const Options options = {{"a", " 3 KB"}, {"b", "12"}, {"c", "2min"}, {"d", "TRUE"}};
  OptionReader reader(options);
  EXPECT_EQ(reader.SizeBytes("a"), 3072);
  EXPECT_EQ(reader.SizeBytes("b"), 12);
  EXPECT_EQ(reader.DurationMillis("c"), 120'000);
  EXPECT_TRUE(reader.Flag("d"));
  EXPECT_EQ(reader.SizeBytes("write-buffer-size"), 256 << 20);
  Ok(reader.status());
}

TEST(OptionReader, RefusesWhatJavaCouldNotParse) {
  for (const char* text : {"", "mb", "1.5 mb", "-1", "0", "1 MiB", "99999999999 tb"}) {
    const Options options = {{"size", text}};
    OptionReader reader(options);
    reader.SizeBytes("size");
    EXPECT_TRUE(Fails(reader.status(), ErrorKind::kInvalidArgument, "option 'size'")) << text;
  }
}

TEST(Options, AreRefusedOnlyAwayFromTheirDefaultAndOnlyWhereTheyMatter) {
  const auto check = [](const char* key, const char* value, Access access) {
    return CheckSupported({{key, value}}, /*has_primary_key=*/false, access);
  };
  EXPECT_TRUE(Fails(check("clustering.incremental", "true", Access::kWrite),
                    ErrorKind::kUnsupported, "'clustering.incremental'"));
  EXPECT_TRUE(Fails(check("parquet.new.feature", "1", Access::kWrite), ErrorKind::kUnsupported,
                    "'parquet.new.feature'"));
  EXPECT_TRUE(Fails(check("scan.bucket", "1", Access::kRead), ErrorKind::kUnsupported, "reading"));
  Ok(check("deletion-vectors.enabled", "true", Access::kRead));
  Ok(check("clustering.incremental", "False", Access::kWrite));
  Ok(check("clustering.incremental", "true", Access::kRead));
  Ok(check("compaction.min.file-num", "3", Access::kWrite));
  Ok(check("owner", "me", Access::kWrite));
}

TEST(Options, OverridesCannotMoveRowsOrHideFeatures) {
  const Options stored = {{"bucket", "2"}, {"deletion-vectors.enabled", "true"}};
  Ok(CheckOverrides(stored, {{"bucket", "2"}, {"partition.legacy-name", "true"}, {"owner", "me"}}));
  for (const Options::value_type& change : Options{{"bucket", "4"},
                                                   {"partition.legacy-name", "false"},
                                                   {"deletion-vectors.enabled", "false"}}) {
    EXPECT_TRUE(Fails(CheckOverrides(stored, {change}), ErrorKind::kInvalidArgument, change.first));
  }
}

TEST(Options, AnOlderNameCannotBeHiddenByTheCurrentOne) {
  EXPECT_TRUE(Fails(
      CheckOverrides({{"blob.stored-descriptor-fields", "b"}}, {{"blob-descriptor-field", ""}}),
      ErrorKind::kInvalidArgument, "'blob-descriptor-field' is 'b'"));
}

TEST(Options, NearMissesThatATableHasGetAWarning) {
  EXPECT_THAT(
      MisspeltOptionWarnings({{"Target_File_Size", "1"}, {"buckets", "1"}, {"owner", "me"}}),
      ElementsAre(HasSubstr("mean 'target-file-size'"), HasSubstr("mean 'bucket'")));
}

TEST(OptionTable, APatternIsSuggestedWithTheCallersOwnColumn) {
  EXPECT_EQ(OptionMeantBy("field.price.aggregate-function"), "fields.price.aggregate-function");
  EXPECT_EQ(OptionMeantBy("fields.a,b.sequence-groups"), "fields.a,b.sequence-group");
  EXPECT_EQ(OptionMeantBy("fields.price.aggregate-function"), std::nullopt);
}

TEST(OptionTable, EachDefaultFitsItsSyntax) {
  for (const OptionSpec& spec : KnownOptions()) {
    if (!spec.default_value.empty())
      Ok(CheckOptionValues({}, {{std::string(spec.key), std::string(spec.default_value)}}));
  }
}

TEST(OptionTable, HasEachKeyOnce) {
  for (const OptionSpec& spec : KnownOptions()) EXPECT_EQ(FindOption(spec.key), &spec) << spec.key;
}

std::string Code(std::string_view text) { return text.empty() ? "" : Format("`{}`", text); }

std::string TableOf(Support support) {
  std::string rows = "| Option | Default | Meaning |\n|---|---|---|\n";
  for (const OptionSpec& spec : KnownOptions()) {
    if (spec.support != support) continue;
    rows += Format("| `{}` | {} | {} |\n", spec.key, Code(spec.default_value), spec.note);
  }
  return rows;
}

std::string ListOf(Support support) {
  std::vector<std::string> items;
  for (const OptionSpec& spec : KnownOptions()) {
    if (spec.support != support) continue;
    const std::string value = Code(spec.default_value);
    items.push_back(Code(spec.key) + (value.empty() ? "" : " (" + value + ")"));
  }
  return JoinText(items, ",\n") + ".\n";
}

// `make docs` runs this with HEADRACE_WRITE_DOCS set, which rewrites the page.
TEST(OptionTable, IsWhatTheDocsShow) {
  const std::string path = HEADRACE_SOURCE_DIR "/docs/options.md";
  const std::string page = ReadFile(path);
  const std::string marker =
      "<!-- Generated from src/options/option_table.cc by `make docs`. -->\n";
  const std::string expected =
      page.substr(0, page.find(marker)) + marker +
      Format(
          "\n## Honoured\n\n{}\n## Honoured when a caller gives them, and never stored\n\n{}"
          "\n## Honoured, and fixed for a table\n\n{}"
          "\n## Honoured in a table with a primary key, and refused in others\n\n{}"
          "\n## Refused for writing\n\n{}\n## Refused for reading\n\n{}"
          "\n## Refused for both\n\n{}\n## Left to other jobs\n\n{}",
          TableOf(Support::kHonoured), TableOf(Support::kCallerOnly), TableOf(Support::kLayout),
          TableOf(Support::kKeyed), ListOf(Support::kNoWriting), ListOf(Support::kNoReading),
          ListOf(Support::kNoAccess), ListOf(Support::kHarmless));
  if (std::getenv("HEADRACE_WRITE_DOCS") != nullptr) std::ofstream(path) << expected;
  EXPECT_TRUE(ReadFile(path) == expected) << "run `make docs`";
}

}  // namespace
}  // namespace headrace::testing
