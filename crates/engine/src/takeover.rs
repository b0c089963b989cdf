//! Frees the jobs of a worker that has died, well before their leases lapse.

use std::collections::HashMap;
use std::time::Duration;

use crate::Engine;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A live worker that has lost its connection has a new one sooner, since it looks as often.
const LOOKS_UNTIL_DEAD: u32 = 6;

impl Engine {
    pub(crate) async fn free_jobs_of_the_dead(&self) {
        let mut looks: HashMap<i32, u32> = HashMap::new();
        loop {
            let absent = self.store.absent_holders().await.unwrap_or_default();
            looks = absent.into_iter().map(|holder| (holder, looks.get(&holder).unwrap_or(&0) + 1)).collect();
            let dead: Vec<i32> = looks
                .iter()
                .filter(|(_, count)| **count >= LOOKS_UNTIL_DEAD)
                .map(|(holder, _)| *holder)
                .collect();
            if !dead.is_empty() {
                // If this fails, it is tried again, and the leases lapse anyway.
                let _ = self.store.expire_leases_of(&dead).await;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}
