//! Statements that must get through.

use std::pin::Pin;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use inquiro_store::StoreError;

/// Waits out a database outage. The worker ends the wait when it can no longer renew the lease.
///
/// Boxed, or every job would carry room for a statement all the while that it waits for a model.
pub(crate) fn retry_transient<T, F>(
    statement: impl FnMut() -> F,
) -> Pin<Box<impl Future<Output = Result<T, StoreError>>>>
where
    F: Future<Output = Result<T, StoreError>>,
{
    let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(50));
    Box::pin(
        statement
            .retry(pauses.with_max_delay(Duration::from_secs(1)).without_max_times())
            .when(StoreError::is_transient),
    )
}
