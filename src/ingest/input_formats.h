// The formats of users' files: how each is told, and which options it takes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "headrace/load.h"

namespace headrace {

/// How a zip file starts, and so a workbook.
inline constexpr std::string_view kZipMark = "PK\x03\x04";
inline constexpr std::string_view kArrowStreamMark = "\xFF\xFF\xFF\xFF";

/// A file's extension in lower case, after taking off that of a compression.
std::string ExtensionOf(const std::string& name);

/// A name as FileOptions::format takes, by the first bytes and else by the extension. It is empty
/// for text that may be CSV or JSON.
Result<std::string> DetectInputFormat(const std::string& path, std::string_view start);

/// Refuses values that no file could be read with.
Status CheckFileOptions(const FileOptions& files, const LoadOptions& options);

/// Refuses options that none of these formats has a use for.
Status CheckFileOptionsApply(const FileOptions& files, const std::vector<std::string>& formats);

}  // namespace headrace
