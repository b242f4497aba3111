//! A fact is a value, or the reason why it is unavailable. Skipped and undecided checks follow from these reasons.

pub type Fact<T> = Result<T, Unavailable>;

#[derive(Clone, Debug, PartialEq)]
pub enum Unavailable {
    NotApplicable(String),
    /// An input that the user did not give. The text says how to give it.
    Missing(String),
    /// It applies, and could not be determined.
    Undecided(UndecidedCause, String),
    /// An earlier step of the join failed.
    Blocked(JoinStep),
    /// The run was interrupted before the fact was collected.
    Interrupted,
    /// The check did not declare the fact, or no selected check did.
    NotRequested,
}

/// Why a fact could not be determined. It decides whether the run is incomplete, and whether `--wait` retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UndecidedCause {
    /// The evidence allows no conclusion, and another attempt would give the same evidence.
    Inconclusive,
    /// Another attempt may decide it, as after a timeout or an HTTP 500.
    Transient,
    /// Only running the script would give the value; `prejoin exec` sees it.
    Deferred,
    /// An earlier step of the script may repair the fault that was found.
    PossibleRepair,
    NeedsRoot,
    /// A file access did not return, as on an unresponsive mount.
    FileTimeout,
}

/// A step of the join that later steps depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinStep {
    Reading,
    Connecting,
    Answering,
    Verifying,
    Authenticating,
    ReadingRegistries,
    ReachingRegistry,
}

impl Unavailable {
    pub fn inconclusive(reason: impl Into<String>) -> Self {
        Self::Undecided(UndecidedCause::Inconclusive, reason.into())
    }

    /// Whether the fact applies and its value is not known, as opposed to being irrelevant or left out.
    pub fn is_undecided(&self) -> bool {
        matches!(self, Self::Undecided(..) | Self::Interrupted)
    }
}

pub fn not_applicable<T>(reason: impl Into<String>) -> Fact<T> {
    Err(Unavailable::NotApplicable(reason.into()))
}

pub fn missing<T>(how_to_supply: impl Into<String>) -> Fact<T> {
    Err(Unavailable::Missing(how_to_supply.into()))
}

pub fn undecided<T>(cause: UndecidedCause, reason: impl Into<String>) -> Fact<T> {
    Err(Unavailable::Undecided(cause, reason.into()))
}

pub fn inconclusive<T>(reason: impl Into<String>) -> Fact<T> {
    Err(Unavailable::inconclusive(reason))
}

pub fn blocked<T>(step: JoinStep) -> Fact<T> {
    Err(Unavailable::Blocked(step))
}

pub trait FactExt<T> {
    /// Borrows the value, and clones the error so that `?` can return it.
    fn try_ref(&self) -> Fact<&T>;
}

impl<T> FactExt<T> for Fact<T> {
    fn try_ref(&self) -> Fact<&T> {
        self.as_ref().map_err(Unavailable::clone)
    }
}
