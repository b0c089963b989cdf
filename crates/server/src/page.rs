//! The shape of every list.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::problem::Problem;

const MAX_LIMIT: usize = 1000;

#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Send it as `cursor` for the next page. Null on the last one.
    pub next_cursor: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// Default 100.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    cursor: Option<String>,
}

impl Paging {
    /// One more than the limit: the extra row shows that there is another page.
    pub fn rows_wanted(&self) -> Result<usize, Problem> {
        match self.limit.unwrap_or(100) {
            limit @ 1..=MAX_LIMIT => Ok(limit + 1),
            _ => Err(Problem::invalid(format!("`limit` must be from 1 to {MAX_LIMIT}"))),
        }
    }

    pub fn cursor<C: FromStr>(&self) -> Result<Option<C>, Problem> {
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        cursor
            .map(str::parse)
            .transpose()
            .map_err(|_| Problem::invalid("`cursor` is not one that this list gave"))
    }

    /// For a list that is in memory, whose cursor is a position.
    pub fn page_of<T>(&self, all: impl Iterator<Item = T>) -> Result<Page<T>, Problem> {
        let rows = all.enumerate().skip(self.cursor()?.unwrap_or(0)).take(self.rows_wanted()?).collect();
        self.page(rows, |_, (next, _)| next.to_string(), |(_, item)| item)
    }

    /// `cursor_of` gets the last row of this page and the first of the next.
    pub fn page<R, T>(
        &self,
        mut rows: Vec<R>,
        cursor_of: impl FnOnce(&R, &R) -> String,
        item: impl FnMut(R) -> T,
    ) -> Result<Page<T>, Problem> {
        let extra = if rows.len() == self.rows_wanted()? { rows.pop() } else { None };
        let next_cursor = rows.last().zip(extra).map(|(last, next)| cursor_of(last, &next));
        Ok(Page { items: rows.into_iter().map(item).collect(), next_cursor })
    }
}
