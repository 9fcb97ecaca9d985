#include "options/retention_options.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "options/option_reader.h"

namespace headrace {

Result<RetentionOptions> RetentionOptions::Parse(Options options, const Given& given) {
  const std::string min_key = "snapshot.num-retained.min";
  const std::string max_key = "snapshot.num-retained.max";
  const std::string time_key = "snapshot.time-retained";
  if (given.min_count) options[min_key] = std::to_string(*given.min_count);
  if (given.max_count) options[max_key] = std::to_string(*given.max_count);
  if (given.millis) options[time_key] = std::to_string(*given.millis);

  OptionReader reader(options);
  const int64_t min_count = reader.Integer(min_key, 1);
  const int64_t max_count = reader.Integer(max_key, given.min_count ? min_count : 1);
  const RetentionOptions retention = {std::min(min_count, max_count), max_count,
                                      reader.DurationMillis(time_key)};
  ARROW_RETURN_NOT_OK(reader.status());
  for (const char* key :
       {"changelog.num-retained.min", "changelog.num-retained.max", "changelog.time-retained"}) {
    if (reader.IsSet(key)) {
      return Error(ErrorKind::kUnsupported, "expiring a table with option {} is not supported",
                   Quote(key));
    }
  }
  return retention;
}

}  // namespace headrace
