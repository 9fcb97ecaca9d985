#pragma once

namespace headrace {

class RowEditor;

}  // namespace headrace
