//! Wall-clock times. chrono is used here and nowhere else, so that it can be replaced.

use std::{fmt, str::FromStr, time::Duration, time::SystemTime};

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, TimeZone, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const DAY_SECONDS: u64 = 86_400;

/// A moment, to the millisecond. Its text form is RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(as = "String"))]
pub struct Time(i64);

impl Time {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    /// The time from `earlier` to this moment, or zero if the clock went back.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    pub fn before(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span.as_millis().try_into().unwrap_or(i64::MAX)))
    }

    pub fn after(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_millis().try_into().unwrap_or(i64::MAX)))
    }

    /// Reads a time, `today`, `yesterday`, or a span back from this moment such as `30m`, `2h`, `3d` or `1w`.
    pub fn parse_relative(self, text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Some(span) = parse_span(text) {
            return Ok(self.before(span));
        }
        match text.to_lowercase().as_str() {
            "today" => self.start_of_day(),
            "yesterday" => self.before(Duration::from_secs(DAY_SECONDS)).start_of_day(),
            _ => text.parse().map_err(|why| format!("{why}, nor today, yesterday or a span such as 2h or 3d")),
        }
    }

    /// The midnight before this moment, on the user's clock.
    fn start_of_day(self) -> Result<Self, String> {
        self.local("%F").parse()
    }

    /// This moment on the user's clock, in a `strftime` format.
    pub fn local(self, format: &str) -> String {
        self.utc().with_timezone(&Local).format(format).to_string()
    }

    fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(DateTime::<Utc>::from(time).timestamp_millis())
    }
}

impl From<Time> for SystemTime {
    fn from(time: Time) -> Self {
        time.utc().into()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// Reads RFC 3339, or a date with an optional time of day on the user's clock.
impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Ok(Self(time.timestamp_millis()));
        }
        match parse_local(text) {
            Some(time) => Ok(Self(time.timestamp_millis())),
            None => Err(format!("{text:?} is not a time such as 2026-04-22 or 2026-04-22T01:16:05Z")),
        }
    }
}

/// Reads a date with an optional time of day. A time that occurs twice when the clocks go back is the earlier one.
fn parse_local(text: &str) -> Option<DateTime<Local>> {
    let with_space = text.replacen('T', " ", 1);
    let naive = NaiveDateTime::parse_from_str(&with_space, "%Y-%m-%d %H:%M:%S%.f")
        .or_else(|_| NaiveDateTime::parse_from_str(&with_space, "%Y-%m-%d %H:%M"))
        .or_else(|_| NaiveDate::parse_from_str(text, "%Y-%m-%d").map(|day| day.and_time(NaiveTime::MIN)))
        .ok()?;
    Local.from_local_datetime(&naive).earliest()
}

/// Reads a whole number followed by `s`, `m`, `h`, `d` or `w`.
fn parse_span(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let unit_seconds = match unit {
        "s" => 1,
        "m" => 60,
        "h" => 3600,
        "d" => DAY_SECONDS,
        "w" => 7 * DAY_SECONDS,
        _ => return None,
    };
    let number: u64 = number.parse().ok()?;
    Some(Duration::from_secs(number.saturating_mul(unit_seconds)))
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A visitor reads the text where it lies, so no string is allocated for each record of a log.
        struct TimeVisitor;
        impl de::Visitor<'_> for TimeVisitor {
            type Value = Time;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an RFC 3339 time")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Time, E> {
                text.parse().map_err(E::custom)
            }
        }
        deserializer.deserialize_str(TimeVisitor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_form_is_utc_with_milliseconds() {
        let time: Time = "2026-04-22T09:16:05+08:00".parse().unwrap();
        assert_eq!(time.to_string(), "2026-04-22T01:16:05.000Z");
    }

    #[test]
    fn spans_and_days_count_back_from_a_moment() {
        let now: Time = "2026-04-22 12:00".parse().unwrap();
        for (text, expected) in
            [("90m", "04-22 10:30"), (" 1w", "04-15 12:00"), ("Today", "04-22 00:00"), ("yesterday", "04-21 00:00")]
        {
            assert_eq!(now.parse_relative(text).unwrap().local("%m-%d %H:%M"), expected, "{text}");
        }
        for text in ["", "3", "h", "3y", "-3d"] {
            assert!(now.parse_relative(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_bare_date_is_local_midnight() {
        assert_eq!("2026-04-22".parse::<Time>().unwrap().local("%F %T"), "2026-04-22 00:00:00");
        assert!("04/05/2026".parse::<Time>().is_err());
    }
}
