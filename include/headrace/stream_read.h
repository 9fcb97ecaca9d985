#pragma once

namespace headrace {

class StreamReadBuilder;

}  // namespace headrace
