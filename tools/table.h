#pragma once

#include <string>
#include <vector>

namespace codegen::cli {

using TableRow = std::vector<std::string>;

// Left-aligned columns. A row's last cell may run on, so a short row can end in a long message.
std::string FormatTable(const std::vector<TableRow>& rows);

// "12.3 ms", in the unit that suits.
std::string FormatSeconds(double seconds);

}  // namespace codegen::cli
