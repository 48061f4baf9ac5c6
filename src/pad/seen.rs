//! A set of section numbers, kept as ranges.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::SectionNo;
use crate::error::{Error, Result};

/// The ranges are sorted, and no two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Seen(Vec<(SectionNo, SectionNo)>);

impl Seen {
    /// Sections 1 to `n`.
    pub fn up_to(n: SectionNo) -> Self {
        let mut seen = Seen::default();
        seen.insert_range(1..=n);
        seen
    }

    /// The numbers in `range` that are not in the set.
    pub fn missing_in(&self, range: RangeInclusive<SectionNo>) -> Seen {
        let (mut missing, mut next) = (Seen::default(), Some(*range.start()));
        for &(start, end) in &self.0 {
            if let Some((low, high)) = next.zip(start.checked_sub(1)) {
                missing.insert_range(low..=high.min(*range.end()));
            }
            next = end.checked_add(1).map(|after| after.max(*range.start()));
        }
        next.into_iter().for_each(|low| missing.insert_range(low..=*range.end()));
        missing
    }

    pub fn insert(&mut self, n: SectionNo) {
        self.insert_range(n..=n);
    }

    pub fn insert_range(&mut self, range: RangeInclusive<SectionNo>) {
        if range.is_empty() {
            return;
        }
        let (low, high) = range.into_inner();
        let first = self.0.partition_point(|&(_, end)| end.saturating_add(1) < low);
        let after = self.0.partition_point(|&(start, _)| start <= high.saturating_add(1));
        let merged = self.0[first..after].iter().fold((low, high), |all, one| (all.0.min(one.0), all.1.max(one.1)));
        self.0.splice(first..after, [merged]);
    }

    pub fn extend_from(&mut self, other: &Seen) {
        other.ranges().for_each(|range| self.insert_range(range));
    }

    pub fn keep_only(&mut self, other: &Seen) {
        let overlaps = |&(start, end): &(SectionNo, SectionNo)| {
            other.0.iter().map(move |theirs| (start.max(theirs.0), end.min(theirs.1)))
        };
        self.0 = self.0.iter().flat_map(overlaps).filter(|(start, end)| start <= end).collect();
    }

    /// Forgets everything above `n`.
    pub fn truncate(&mut self, n: SectionNo) {
        self.0.retain(|&(start, _)| start <= n);
        if let Some((_, end)) = self.0.last_mut() {
            *end = n.min(*end);
        }
    }

    pub fn contains(&self, n: SectionNo) -> bool {
        self.0.get(self.0.partition_point(|&(_, end)| end < n)).is_some_and(|&(start, _)| start <= n)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<SectionNo>> + '_ {
        self.0.iter().map(|&(start, end)| start..=end)
    }

    /// The first and last number of each range.
    pub fn to_pairs(&self) -> Vec<(SectionNo, SectionNo)> {
        self.0.clone()
    }

    /// The highest `n` with all of 1 to `n` in the set, else 0.
    pub fn through(&self) -> SectionNo {
        self.ranges().find(|range| range.contains(&1)).map_or(0, |range| *range.end())
    }
}

impl From<&[(SectionNo, SectionNo)]> for Seen {
    fn from(pairs: &[(SectionNo, SectionNo)]) -> Self {
        let mut seen = Seen::default();
        pairs.iter().for_each(|&(first, last)| seen.insert_range(first..=last));
        seen
    }
}

impl FromIterator<SectionNo> for Seen {
    fn from_iter<I: IntoIterator<Item = SectionNo>>(numbers: I) -> Self {
        let mut seen = Seen::default();
        numbers.into_iter().for_each(|n| seen.insert(n));
        seen
    }
}

/// `1-4,7-7`.
impl Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::join(self.0.iter().map(|(start, end)| format!("{start}-{end}")), ","))
    }
}

impl FromStr for Seen {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut seen = Seen::default();
        for part in text.split_terminator(',') {
            let range = part.split_once('-').and_then(|(start, end)| Some(start.parse().ok()?..=end.parse().ok()?));
            seen.insert_range(range.ok_or_else(|| Error::plain(format!("{part:?} is not a range of sections")))?);
        }
        Ok(seen)
    }
}

super::serde_as_text!(Seen);

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn behaves_as_a_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (mut seen, mut model) = (Seen::default(), BTreeSet::new());
            for _ in 0..rng.usize(..12) {
                let low = rng.u32(1..30);
                let range = low..=low + rng.u32(..5) - 1;
                model.extend(range.clone());
                seen.insert_range(range);
            }
            assert!((0..40).all(|n| seen.contains(n) == model.contains(&n)));
            assert_eq!(seen.through() as usize, (1..).take_while(|n| model.contains(n)).count());
            assert_eq!(seen.missing_in(5..=25), (5..=25).filter(|n| !model.contains(n)).collect());
            assert_eq!(seen, model.into_iter().collect());
            assert_eq!(seen, seen.to_string().parse().unwrap());
        }
    }
}
