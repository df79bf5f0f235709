"""The plain link: participants have no recruitment id and receive no payment."""

from participants.platforms.base import RecruitmentPlatform

PLATFORM = RecruitmentPlatform()
