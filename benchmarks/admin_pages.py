"""Time the admin's pages for a researcher whose study has 100,000 responses.

BISOCIATE_HOME=/tmp/full python -m benchmarks.admin_pages
"""

import time

from benchmarks.bulk_data import prepare_populated_study


def main():
    study = prepare_populated_study()
    from django.contrib.auth.models import User
    from django.test import Client

    from instrument.studies.bootstrap import update_researchers_group

    user = User.objects.get_or_create(username="benchmark", is_staff=True)[0]
    user.groups.add(update_researchers_group())
    study.team.add(user)
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(user)
    study_path, study_query = f"studies/study/{study.pk}", f"?study={study.pk}"
    pages = [
        *("", "studies/study/", f"studies/enrolment/{study_query}", "trials/response/"),
        *(
            f"trials/response/{study_query}{extra_query}"
            for extra_query in ("", "&flag=pasted", "&q=wave", "&p=1000")
        ),
        *(
            f"{study_path}/{page}/"
            for page in ("overview", "change", "recruitment", "scorings", "results")
        ),
    ]
    print(f"{'Page':45} first, ms  later, ms")
    for page in pages:
        durations_ms = []
        for _ in range(4):
            start = time.perf_counter()
            assert client.get(f"/admin/{page}").status_code == 200
            durations_ms.append(1000 * (time.perf_counter() - start))
        print(f"/admin/{page:38} {durations_ms[0]:9.0f} {sorted(durations_ms[1:])[1]:10.0f}")


if __name__ == "__main__":
    main()
