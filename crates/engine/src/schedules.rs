//! Starts the runs of schedules. Every node may try, and the database lets one do it.

use std::time::Duration;

use inquiro_evidence::Notice;
use inquiro_store::jobs::ScheduledRun;
use inquiro_store::reads::Summary;
use inquiro_store::schedules::{Saved, Schedule};
use inquiro_store::signals::POLL;
use inquiro_text::error_chain;
use inquiro_workflow::Timestamp;
use inquiro_workflow::job::{Baseline, Inheritance, Job};
use inquiro_workflow::schedule::ScheduleSettings;

use crate::{CommandError, Engine, SubmitOptions, now};

const DUE_AT_ONCE: usize = 8;
const RETRY_WAIT: Duration = Duration::from_secs(30);

impl Engine {
    /// True if it is new. Its request is checked now as each run's will be.
    pub async fn save_schedule(
        &self,
        tenant: &str,
        name: &str,
        settings: &ScheduleSettings,
    ) -> Result<bool, CommandError> {
        let limits = self.standing_limits;
        let timetable = settings.timetable().map_err(CommandError::Invalid)?;
        let first_run = timetable
            .first_run(self.store.clock().await?, limits.shortest_period)
            .map_err(CommandError::Invalid)?;
        let pins = self.check_standing_request(tenant, &settings.request).await?;
        match self.store.save_schedule((tenant, name), settings, &pins, first_run, limits.schedules).await? {
            Saved::New => Ok(true),
            Saved::Replaced => Ok(false),
            Saved::TooMany => Err(CommandError::Limited(Notice::new(
                "too_many_schedules",
                format!(
                    "the tenant is at its limit of {} schedules, INQUIRO_TENANT_MAX_SCHEDULES",
                    limits.schedules
                ),
            ))),
        }
    }

    /// With the names that its collections have now.
    pub async fn with_current_names(&self, mut schedule: Schedule) -> Result<Schedule, CommandError> {
        schedule.settings.request.rename_collections(&self.renamings(&schedule.pins).await?);
        Ok(schedule)
    }

    /// With no `due_at` it is an extra run, which leaves the next one where it is.
    pub async fn run_schedule(
        &self,
        schedule: Schedule,
        due_at: Option<Timestamp>,
        options: SubmitOptions<'_>,
    ) -> Result<Summary, CommandError> {
        let Schedule { id, tenant, name, settings, now: clock, .. } =
            self.with_current_names(schedule).await?;
        // However many were missed, one run stands for them.
        let next_run = settings.timetable().map_err(CommandError::Invalid)?.next_after(Timestamp(clock));
        let mut request = settings.request;
        self.clients.connectors.label(&mut request);
        self.check_scope(&tenant, request.sources()).await?;
        let earlier = match self.store.last_completed_run(id).await? {
            Some(earlier) => self.load_earlier(&tenant, earlier).await?.map(|loaded| (earlier, loaded)),
            None => None,
        };
        let baseline = Baseline::new(
            &name,
            settings.notify,
            &request,
            earlier.as_ref().map(|(id, own)| (*id, &own.job)),
        );
        let since = baseline.since.zip(earlier.map(|(_, own)| own.setup.collections));
        let mut job = Job::accept(request, self.analyst.name(), now()).map_err(CommandError::Invalid)?;
        job.inheritance = Inheritance::Run(Box::new(baseline));
        let run = ScheduledRun { schedule_id: id, schedule: name, due_at, since };
        self.accept(&tenant, job, options.for_run(run, next_run)).await
    }

    /// Runs until it is dropped.
    pub(crate) async fn start_due_runs(&self) {
        loop {
            let due = self.store.due_schedules(DUE_AT_ONCE).await.unwrap_or_default();
            let mut may_have_more = due.len() == DUE_AT_ONCE;
            for schedule in due {
                let (id, due_at) = (schedule.id, schedule.next_at.map(Timestamp));
                let refusal =
                    match Box::pin(self.run_schedule(schedule, due_at, SubmitOptions::default())).await {
                        Ok(_) | Err(CommandError::Conflict(_)) => continue,
                        Err(CommandError::Invalid(refusal) | CommandError::Limited(refusal)) => refusal,
                        Err(CommandError::Store(error)) if error.is_transient() => {
                            may_have_more = false;
                            break;
                        }
                        Err(error) => Notice::new("internal_error", error_chain(&error)),
                    };
                may_have_more &= self.store.postpone_run(id, &refusal, RETRY_WAIT).await.is_ok();
            }
            if !may_have_more {
                tokio::time::sleep(POLL).await;
            }
        }
    }
}
