use std::sync::LazyLock;

use inquiro_text::pattern;
use regex::Regex;

static PAGE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^[-–—\[( ]*(?:(?:page|seite|página|pagina|p\.) ?)?(?:(?:[a-z]-)?[0-9]{1,4}|[ivx]{1,6})(?: ?(?:of|von|de|sur|/) ?[0-9]{1,4})?[-–—\]) ]*$",
    )
});

/// Whether a line is nothing but "7", "- vii -", "F-7" or "Page 7 of 9".
pub(crate) fn is_page_number(line: &str) -> bool {
    PAGE_NUMBER.is_match(line)
}
