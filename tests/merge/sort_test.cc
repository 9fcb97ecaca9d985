// The radix sort and the gather from several batches, each beside the plain way of doing it.

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

#include <arrow/api.h>

#include "merge/batch_pieces.h"
#include "merge/key_order.h"
#include "merge/key_sort.h"
#include "support/random_data.h"
#include "support/tables.h"
#include "types/fields.h"

namespace headrace::testing {
namespace {

// Slices at any offset, of which some are empty.
arrow::RecordBatchVector CutAtRandom(const BatchPtr& batch, RandomData& random) {
  arrow::RecordBatchVector pieces = {batch->Slice(0, 0)};
  for (int64_t begin = 0; begin < batch->num_rows(); begin += pieces.back()->num_rows())
    pieces.push_back(batch->Slice(begin, random.Between(0, random.Between(1, 700))));
  return pieces;
}

void ExpectSortedAsByComparing(const std::vector<DataField>& fields, const std::vector<List>& rows,
                               RandomData& random) {
  const BatchPtr batch = BatchOf(fields, rows);
  const KeyOrder compare(batch->column_data(), batch->column_data());
  std::vector<uint32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](uint32_t a, uint32_t b) { return std::is_lt(compare(a, b)); });
  std::vector<uint32_t> starts;
  for (uint32_t i = 0; i <= order.size(); ++i) {
    if (i == 0 || i == order.size() || std::is_neq(compare(order[i - 1], order[i])))
      starts.push_back(i);
  }

  const SortedKeys sorted =
      SortKeys(NormalKeys(CutAtRandom(batch, random), {PositionsOf(fields), fields}));
  EXPECT_TRUE(std::ranges::equal(sorted.rows.span(), order));
  EXPECT_TRUE(std::ranges::equal(sorted.key_starts.span(), starts));
}

TEST(SortKeys, OrdersKeysOfAnyTypesAsComparingThemDoes) {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    RandomData random(seed);
    std::vector<DataField> fields;
    for (int64_t i = random.Between(1, 3); i > 0; --i)
      fields.push_back({std::to_string(i), random.ScalarType().WithNullable(false)});
    const int64_t row_count = std::array{0, 1, 24, 25, 300, 2500}[seed % 6];
    ExpectSortedAsByComparing(fields, random.Rows(fields, row_count), random);
  }
}

TEST(SortKeys, TellsApartKeysThatDifferOnlyLate) {
  RandomData random(1);
  std::vector<List> texts;
  std::vector<List> numbers = {{std::numeric_limits<int64_t>::min()},
                               {std::numeric_limits<int64_t>::max()}};
  for (int i = 0; i < 4000; ++i) {
    std::string text(random.Between(0, 40), i % 2 == 0 ? 'a' : '\0');
    text.append(random.Between(0, 2), std::array{'\0', '\1', 'b'}[random.Between(0, 2)]);
    texts.push_back({std::move(text)});
    numbers.push_back({random.Between(-1, 1) * random.Between(0, int64_t{1} << (i % 62))});
  }
  ExpectSortedAsByComparing({{"text", Type("STRING NOT NULL")}}, texts, random);
  ExpectSortedAsByComparing({{"number", Type("BIGINT NOT NULL")}}, numbers, random);
}

TEST(BatchPieces, GathersTheRowsThatOneBatchWouldHave) {
  const auto pool = Ok(WorkerPool::Make(2));
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    RandomData random(seed);
    const std::vector<DataField> fields = random.Fields();
    const std::vector<List> rows = random.Rows(fields, random.Between(1, 600));
    const arrow::RecordBatchVector pieces = CutAtRandom(BatchOf(fields, rows), random);
    std::vector<uint32_t> chosen;
    std::vector<List> expected;
    for (int64_t count = random.Between(0, std::ssize(rows)); count > 0; --count) {
      const bool follows = !chosen.empty() && random.Between(0, 1) == 0;
      chosen.push_back((follows ? chosen.back() + 1 : random.Between(0, 999)) % rows.size());
      expected.push_back(rows[chosen.back()]);
    }

    const auto exact = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
    const BatchPtr gathered = Ok(BatchPieces(pieces).Gather(chosen, *pool));
    Ok(gathered->ValidateFull());
    EXPECT_TRUE(gathered->Equals(*BatchOf(fields, expected), /*check_metadata=*/false, exact));
    EXPECT_TRUE(Ok(JoinBatches(pieces))->Equals(*BatchOf(fields, rows), false, exact));
  }
}

}  // namespace
}  // namespace headrace::testing
