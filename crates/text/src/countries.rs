//! A country's name and its adjective, as two ways of naming one thing.

use std::cmp::Reverse;
use std::sync::LazyLock;

use keshvar::{Country, CountryIterator};

/// The most populous first, since a territory has the adjective of its state.
static COUNTRIES: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let mut all = Vec::from_iter(CountryIterator::new());
    all.sort_by_key(|country| Reverse(country.maybe_population()));
    let mut taken = Vec::<Vec<String>>::new();
    for mut names in all.iter().map(names_of) {
        names.retain(|name| !taken.iter().any(|others| others.contains(name)));
        taken.push(names);
    }
    taken
});

fn names_of(country: &Country) -> Vec<String> {
    let usual = country.unofficial_name_list().first().copied().unwrap_or_default();
    let adjectives = country.maybe_nationality().into_iter().flat_map(|all| all.split(", "));
    let mut names =
        Vec::from_iter([usual, country.iso_short_name()].into_iter().chain(adjectives).map(String::from));
    if usual.starts_with("United ") {
        let initials = usual.matches(char::is_uppercase);
        names.extend([initials.clone().collect(), initials.map(|letter| format!("{letter}.")).collect()]);
    }
    names
}

/// Every name of the country that has this one. Empty if none has.
pub(crate) fn other_names(name: &str) -> &'static [String] {
    COUNTRIES.iter().find(|names| names.iter().any(|own| own == name)).map_or(&[], Vec::as_slice)
}
